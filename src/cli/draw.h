/* Boxes and labels on an RGB8 view. What lies outside the view is left out. */
#ifndef CLI_DRAW_H
#define CLI_DRAW_H

#include "imgpipe/imgpipe.h"

typedef uint32_t Colour; /* 0xRRGGBB */

/* The width of a character, and the height of a digit. */
enum { LETTER_WIDTH = 12, LETTER_HEIGHT = 14 };

void draw_box(const imgpipe_view *view, int x, int y, int width, int height, Colour colour);

/* From its top left corner. The font has digits, and the letters that a histogram needs. */
void draw_text(const imgpipe_view *view, int x, int y, const char *text, Colour colour);

#endif
