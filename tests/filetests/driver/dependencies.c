// run: mkdir out && touch 'my header.h' && passel cc -MM %s
// check: dependencies.o: dependencies.c \
// nextln: my\ header.h
// not: stdio
// run: passel cc -MMD -MP -c %s -o out/x.o && cat out/x.d
// nextln: out/x.o: dependencies.c \
// check: my\ header.h:
// run: passel cc -MD -MT one -MQ 'a$b' -MF rule -c %s && head -1 rule && grep -c '/stdio.h' rule
// nextln: one a$$$$b: dependencies.c
// run: passel cc -Wp,-MMD,kernel.d -c %s && head -1 kernel.d
// check: dependencies.o: dependencies.c
#include "my header.h"
#include <stdio.h>
