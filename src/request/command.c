#include "request/command.h"

#define LIST(name) &flat_##name##_entry.about,

const flat_command *flat_command_at(slong index)
{
    static const flat_command *const commands[] = {FLAT_COMMANDS(LIST)};
    return (size_t) index < sizeof commands / sizeof(void *) ? commands[index] : nullptr;
}

bool flat_command_takes(const flat_command_entry *command, flat_option_key option)
{
    return (flat_options[option].common && !(command->without & OPTION_BIT(option))) ||
           (command->options & OPTION_BIT(option));
}

const flat_option *flat_option_at(const flat_command *command, slong index)
{
    for (flat_option_key i = 0; i < OPTION_COUNT; i++)
        if ((!command || flat_command_takes((const flat_command_entry *) command, i)) &&
            index-- == 0)
            return flat_options + i;
    return nullptr;
}
