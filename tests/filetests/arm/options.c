// What the target cannot do is refused.
// fail: passel cc --target=arm-linux-gnueabihf -mthumb -S %s
// check: `-mthumb` is not supported
// fail: passel cc --target=arm-linux-gnueabihf -mfloat-abi=soft -S %s
// check: `-mfloat-abi=soft` is not supported
// fail: passel cc --target=arm-linux-gnueabihf -march=armv6 -S %s
// check: choose from armv7-a
// run: passel cc --target=arm-linux-gnueabihf -mcpu=cortex-a7 -O2 -S %s -o -
// check: sdiv r0,r0,r1
int divide(int a, int b) { return a / b; }
