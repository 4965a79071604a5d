#include "report/svg/flame.h"

#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "profile/bookkeeping.h"
#include "report/svg/colour.h"
#include "report/svg/layout.h"

/* In pixels. */
enum { GRAPH_WIDTH = 1200, MARGIN = 12, HEADING_HEIGHT = 56, ROW_HEIGHT = 18, PADDING = 3 };
static const double letter_width = 6.7; /* Of the monospaced font. */

/* In columns. */
enum {
    MIN_CAPTION = 3,
    MAX_TOOLTIP = 400,
    MAX_HEADING = 120,
    MAX_LINE = 170,
    MAX_LEGEND_ENTRY = 32
};

enum { MAX_LEGEND_MODULES = 8, MAX_NOTES = 5 };

struct drawing {
    FILE *out;
    const struct report *report;
    const struct flame_layout *layout;
    double scale; /* Pixels for each unit. */
};

static bool is_printable(uint32_t c)
{
    const bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return c >= 0x20 && (c < 0x7f || c > 0x9f) && c != 0xfffe && c != 0xffff && !reorders;
}

/* Prints any bytes as XML text of at most `columns`. */
static void print_text(FILE *out, const char *text, size_t columns)
{
    size_t size = text_head(text, columns);
    if (text[size])
        size = text_head(text, columns - 1);
    const char *const end = text + (size < 4 * columns ? size : 4 * columns);
    while (text < end) {
        uint32_t c;
        const size_t length = utf8_decode(text, &c);
        if (length == 0 || !is_printable(c))
            fputs("\uFFFD", out);
        else if (c == '<' || c == '>' || c == '&')
            fputs(c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;", out);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
    if (*text)
        fputs("…", out);
}

/* Drops a name's path and outer scopes while it is too long. */
static const char *shorten(const char *name, size_t columns)
{
    while (name[text_head(name, columns)]) {
        const size_t head = strcspn(name, "/:(<[ ");
        const size_t skip = name[head] == '/' ? 1 : strncmp(name + head, "::", 2) == 0 ? 2 : 0;
        if (skip == 0 || !name[head + skip])
            break;
        name += head + skip;
    }
    return name;
}

static void print_values(const struct drawing *drawing, int64_t before, int64_t after)
{
    const struct flame_layout *const layout = drawing->layout;
    const char *const unit = layout->tree->type.unit;
    if (!layout->is_comparison) {
        fprintf(drawing->out, "%s, ", units_format(after, unit).text);
        print_text(drawing->out, units_percent(after, drawing->report->total).text, MAX_LINE);
        return;
    }
    fprintf(drawing->out, "%s → %s, %s%s", units_format(before, unit).text,
            units_format(after, unit).text, after > before ? "+" : "",
            units_format(after - before, unit).text);
}

static unsigned change_colour(int64_t before, int64_t after)
{
    const int64_t size = llabs(before) + llabs(after);
    return flame_change_colour(size ? (double)(after - before) / (double)size : 0);
}

static bool is_noise(const struct drawing *drawing, const struct flame_node *node)
{
    return report_is_noise(drawing->report, node->after - node->before,
                           drawing->layout->variances[node - drawing->layout->nodes.items]);
}

static unsigned node_colour(const struct drawing *drawing, const struct flame_node *node)
{
    const struct flame_layout *const layout = drawing->layout;
    if (layout->is_comparison)
        return is_noise(drawing, node) ? change_colour(0, 0)
                                       : change_colour(node->before, node->after);
    if (node->depth == 0)
        return flame_neutral_colour();
    return flame_function_colour(node->name, layout->modules.items[node->module].rank);
}

static unsigned row_top(uint32_t depth)
{
    return HEADING_HEIGHT + depth * ROW_HEIGHT;
}

static void draw_box(const struct drawing *drawing, const struct flame_node *node)
{
    FILE *const out = drawing->out;
    const double x = MARGIN + (double)node->left * drawing->scale;
    const double width = (double)node->width * drawing->scale;
    fputs("<g><title>", out);
    print_text(out, node->name, MAX_TOOLTIP);
    fputc('\n', out);
    print_values(drawing, node->before, node->after);
    fputs(is_noise(drawing, node) ? ", within the noise" : "", out);
    const char *const module = node->depth ? drawing->layout->modules.items[node->module].name : "";
    if (*module) {
        fputc('\n', out);
        print_text(out, module, MAX_LEGEND_ENTRY);
    }
    fprintf(out, "</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" fill=\"#%06x\"/>",
            x, row_top(node->depth), width > 3 ? width - 0.7 : width, ROW_HEIGHT - 1,
            node_colour(drawing, node));
    const double columns = (width - 2 * PADDING) / letter_width;
    if (columns >= MIN_CAPTION) {
        fprintf(out, "<text x=\"%.1f\" y=\"%u\">", x + PADDING, row_top(node->depth) + 12);
        print_text(out, shorten(node->name, (size_t)columns), (size_t)columns);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

/* A staircase that is as wide in each row as the frames there. */
static void draw_mass(const struct drawing *drawing, const struct flame_mass *mass)
{
    FILE *const out = drawing->out;
    const int64_t *const widths = &drawing->layout->mass_widths.items[mass->widths];
    const double x = MARGIN + (double)mass->left * drawing->scale;
    const unsigned colour = drawing->layout->is_comparison && !drawing->report->noise.samples
                                ? change_colour(mass->before, mass->after)
                                : 0xc9ccd1;
    double width = (double)widths[0] * drawing->scale;
    fprintf(out, "<path fill=\"#%06x\" d=\"M%.2f %uh%.2f", colour, x, row_top(mass->depth), width);
    for (uint32_t row = 1; row < mass->height; row++) {
        const double narrower = (double)widths[row] * drawing->scale;
        if (width - narrower < 0.25)
            continue;
        width = narrower;
        fprintf(out, "V%uH%.2f", row_top(mass->depth + row), x + width);
    }
    fprintf(out, "V%uH%.2fz\"><title>%zu narrow frame%s\n", row_top(mass->depth + mass->height) - 1,
            x, mass->n_frames, mass->n_frames == 1 ? "" : "s");
    print_values(drawing, mass->before, mass->after);
    fputs("</title></path>\n", out);
}

/* Advances `x`. An entry that does not fit is left out. */
static void draw_legend_entry(FILE *out, double *x, unsigned y, unsigned colour, const char *text)
{
    const size_t columns =
        text_width(text) < MAX_LEGEND_ENTRY ? text_width(text) : MAX_LEGEND_ENTRY;
    const double left = *x;
    *x += 30 + (double)columns * letter_width;
    if (*x > GRAPH_WIDTH)
        return;
    fprintf(out,
            "<rect x=\"%.0f\" y=\"%u\" width=\"10\" height=\"10\" fill=\"#%06x\"/><text x=\"%.0f\" "
            "y=\"%u\">",
            left, y - 9, colour, left + 14, y);
    print_text(out, text, MAX_LEGEND_ENTRY);
    fputs("</text>\n", out);
}

static void draw_legend(const struct drawing *drawing, unsigned y)
{
    const struct flame_layout *const layout = drawing->layout;
    double x = MARGIN;
    if (layout->is_comparison) {
        static const struct {
            const char *text;
            double change;
        } steps[] = {
            {"gone", -1}, {"halved", -1.0 / 3}, {"same", 0}, {"doubled", 1.0 / 3}, {"new", 1}};
        for (size_t i = 0; i < ARRAY_COUNT(steps); i++)
            draw_legend_entry(drawing->out, &x, y, flame_change_colour(steps[i].change),
                              steps[i].text);
        fprintf(drawing->out, "<text x=\"%.0f\" y=\"%u\">Width is before + after</text>\n", x, y);
        return;
    }
    for (size_t rank = 0; rank < MAX_LEGEND_MODULES; rank++)
        vec_for_each (module, &layout->modules)
            if (module->rank == rank && module->area > 0 &&
                (*module->name || layout->modules.count > 1))
                draw_legend_entry(drawing->out, &x, y, flame_module_colour(rank),
                                  *module->name ? module->name : "no module");
}

static void draw_heading(const struct drawing *drawing, const char *title, unsigned height)
{
    FILE *const out = drawing->out;
    const struct flame_layout *const layout = drawing->layout;
    const struct flame_node *const root = &layout->nodes.items[0];
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\""
        " font-family=\"ui-monospace, Menlo, Consolas, monospace\" font-size=\"11\" "
        "fill=\"#1b1a18\">\n<title>",
        GRAPH_WIDTH + 2 * MARGIN, height, GRAPH_WIDTH + 2 * MARGIN, height);
    print_text(out, title, MAX_HEADING);
    fprintf(out,
            "</title>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">",
            MARGIN);
    print_text(out, title, MAX_HEADING);
    fprintf(out, "</text>\n<text x=\"%d\" y=\"44\">", MARGIN);
    print_text(out, layout->tree->type.type, MAX_LEGEND_ENTRY);
    fputs(": ", out);
    if (root->width == 0)
        fputs("no samples", out);
    else if (layout->is_comparison)
        print_values(drawing, root->before, root->after);
    else
        fputs(units_format(root->after, layout->tree->type.unit).text, out);
    if (layout->tree->is_cut)
        fprintf(out, "; stacks are cut at %d frames", FLAME_MAX_DEPTH);
    fputs("</text>\n", out);
}

static void draw(const struct flame_layout *layout, const struct report *report, const char *title,
                 FILE *out)
{
    const struct flame_node *const root = &layout->nodes.items[0];
    const struct drawing drawing = {out, report, layout,
                                    root->width ? GRAPH_WIDTH / (double)root->width : 0};
    const char *notes[MAX_NOTES], *comment;
    unsigned n_notes = 0;
    for (size_t i = 0; (comment = wick_profile_get_comment(report->profile, i)); i++) {
        if (comment_is_bookkeeping(comment))
            continue;
        if (n_notes == MAX_NOTES)
            notes[MAX_NOTES - 1] = "There are more notes, which 'wick info' lists.";
        else
            notes[n_notes++] = comment;
    }
    draw_heading(&drawing, title, row_top(root->height + 1 + n_notes) + MARGIN);
    vec_for_each (mass, &layout->masses)
        draw_mass(&drawing, mass);
    vec_for_each (node, &layout->nodes)
        if (!node->mass && node->width > 0)
            draw_box(&drawing, node);
    draw_legend(&drawing, row_top(root->height + 1));
    for (unsigned i = 0; i < n_notes; i++) {
        fprintf(out, "<text x=\"%d\" y=\"%u\" fill=\"#5b626b\">", MARGIN,
                row_top(root->height + 2 + i));
        print_text(out, notes[i], MAX_LINE);
        fputs("</text>\n", out);
    }
    fputs("</svg>\n", out);
}

int flame_svg_write(const struct report *report, const char *title, FILE *out,
                    struct wick_error *err)
{
    struct flame_layout layout = {0};
    const int status = flame_layout_make(&layout, report, 2L * GRAPH_WIDTH, err);
    if (status == WICK_OK)
        draw(&layout, report, title, out);
    flame_layout_free(&layout);
    return status;
}
