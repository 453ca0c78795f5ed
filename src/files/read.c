/* A file as UTF-8 text. */
#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "core/support.h"
#include "files/file.h"

#define MOST_BYTES (512 << 20)

const char *flat_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

static flat_status read_bytes(char **res, size_t *length, const char *path, flat_error *err)
{
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    struct stat about;
    bool sized = stream && fstat(fileno(stream), &about) == 0 && S_ISREG(about.st_mode);
    size_t room = 0, size = sized ? (size_t) about.st_size : 0;
    *length = size > MOST_BYTES ? size : 0;
    while (stream && *length == room && room <= MOST_BYTES)
    {
        room = FLINT_MIN(FLINT_MAX(2 * room, size) + 65536, MOST_BYTES + 1);
        *res = flint_realloc(*res, room + 1);
        *length += fread(*res + *length, 1, room - *length, stream);
        (*res)[*length] = '\0';
    }
    flat_status status = FLAT_OK;
    if (!stream || ferror(stream))
        status =
            FLAT_FAIL(err, FLAT_INPUT, "cannot read %s: %s", flat_file_name(path), strerror(errno));
    else if (*length > MOST_BYTES)
        status = FLAT_FAIL(err, FLAT_LIMIT, "%s is past the limit of %d MB", flat_file_name(path),
                           MOST_BYTES >> 20);
    if (stream && stream != stdin)
        fclose(stream);
    return status;
}

/* UTF-8 goes through iconv too, which checks it. A NUL in the result means UTF-16 or no text. */
static flat_status decode(char **text, size_t *length, const char *path, const char *encoding,
                          flat_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t) converter == -1)
        return FLAT_FAIL(err, FLAT_INPUT, "unknown encoding \"%s\"; iconv -l lists them", encoding);
    size_t left = *length, room = 4 * *length;
    char *decoded = flat_alloc((slong) room + 1, 1), *in = *text, *out = decoded;
    bool whole = iconv(converter, &in, &left, &out, &room) != (size_t) -1;
    /* An encoding with combining marks holds back its last letter. */
    whole = whole && iconv(converter, nullptr, nullptr, &out, &room) != (size_t) -1;
    iconv_close(converter);
    flint_free(*text);
    *text = decoded;
    *length = (size_t) (out - decoded);
    if (whole && strlen(decoded) == *length)
        return FLAT_OK;
    slong line = 1;
    for (const char *c = decoded; *c; c++)
        line += *c == '\n';
    return FLAT_FAIL(err, FLAT_INPUT,
                     "%s:%ld: this is not %s text; save it as UTF-8 text, or name its encoding, as "
                     "in --encoding windows-1252 or --encoding UTF-16",
                     flat_file_name(path), line, encoding);
}

static bool is_ascii(const char *text, size_t length)
{
    unsigned char all = 0;
    for (size_t i = 0; i < length; i++)
        all |= (unsigned char) text[i];
    return all < 128 && strlen(text) == length;
}

flat_status flat_file_read(char **res, const char *path, const char *encoding, flat_error *err)
{
    size_t length = 0;
    *res = nullptr;
    flat_status status = read_bytes(res, &length, path, err);
    if (status == FLAT_OK && (encoding || !is_ascii(*res, length)))
        status = decode(res, &length, path, encoding ? encoding : "UTF-8", err);
    if (status == FLAT_OK && length >= 3 && memcmp(*res, "\xEF\xBB\xBF", 3) == 0)
        memmove(*res, *res + 3, length - 2);
    return status;
}
