int main(int argc, char **argv) {
    int width = argc + 2, height = argc + 6;
    return width * height + (width * height >> 1) != 31;
}
