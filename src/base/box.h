/* A rectangle of pixels. */
#ifndef BASE_BOX_H
#define BASE_BOX_H

typedef struct Box {
    int x, y, width, height;
} Box;

#endif
