#include "src/cli/draw.h"

#include <string.h>

enum { DOT = 2, GLYPH_COLUMNS = LETTER_WIDTH / DOT, GLYPH_ROWS = 9 };

/* clang-format off */
static const struct {
    const char *characters, *rows[GLYPH_ROWS];
} font[] = {
    {"0123456789.",
     {" ###    #    ###   ###     #  #####   ##  #####  ###   ###       ",
      "#   #  ##   #   # #   #   ##  #      #        # #   # #   #      ",
      "#   #   #       #     #  # #  ####  #        #  #   # #   #      ",
      "#   #   #      #    ##  #  #      # ####    #    ###   ####      ",
      "#   #   #     #       # #####     # #   #   #   #   #     #      ",
      "#   #   #    #    #   #    #  #   # #   #  #    #   #    #   ##  ",
      " ###   ###  #####  ###     #   ###   ###   #     ###   ##    ##  ",
      "                                                                 ",
      "                                                                 "}},
    {"kMGTabdegh",
     {"#     #   #  ###  #####       #         #             #    ",
      "#     ## ## #   #   #         #         #             #    ",
      "#  #  # # # #       #    ###  ####   ####  ###   #### #### ",
      "# #   # # # # ###   #       # #   # #   # #   # #   # #   #",
      "##    #   # #   #   #    #### #   # #   # ##### #   # #   #",
      "# #   #   # #   #   #   #   # #   # #   # #     #   # #   #",
      "#  #  #   #  ###    #    #### ####   ####  ###   #### #   #",
      "                                                    #      ",
      "                                                 ###       "}},
    {"ilnprsuvxy",
     {"  #    ##                                                  ",
      "        #                                                  ",
      " ##     #   ####  ####  # ##   #### #   # #   # #   # #   #",
      "  #     #   #   # #   # ##  # #     #   # #   #  # #  #   #",
      "  #     #   #   # #   # #      ###  #   # #   #   #   #   #",
      "  #     #   #   # #   # #         # #   #  # #   # #  #   #",
      " ###   ###  #   # ####  #     ####   ####   #   #   #  ####",
      "                  #                                       #",
      "                  #                                    ### "}},
};
/* clang-format on */

void draw_box(const imgpipe_view *view, int x, int y, int width, int height, Colour colour)
{
    const uint8_t rgb[3] = {colour >> 16, colour >> 8 & 0xff, colour & 0xff};
    for (int row = y < 0 ? 0 : y; row < y + height && row < view->shape.height; row++)
        for (int column = x < 0 ? 0 : x; column < x + width && column < view->shape.width; column++)
            memcpy((uint8_t *)view->data + row * view->stride + 3 * column, rgb, sizeof(rgb));
}

static void draw_character(const imgpipe_view *view, int x, int y, char character, Colour colour)
{
    for (size_t strip = 0; strip < sizeof(font) / sizeof(font[0]); strip++) {
        const char *found = strchr(font[strip].characters, character);
        for (int row = 0; found && row < GLYPH_ROWS; row++) {
            const char *dots =
                font[strip].rows[row] + (found - font[strip].characters) * GLYPH_COLUMNS;
            for (int column = 0; column < GLYPH_COLUMNS; column++)
                if (dots[column] == '#')
                    draw_box(view, x + column * DOT, y + row * DOT, DOT, DOT, colour);
        }
    }
}

void draw_text(const imgpipe_view *view, int x, int y, const char *text, Colour colour)
{
    for (; *text; text++, x += LETTER_WIDTH)
        draw_character(view, x, y, *text, colour);
}
