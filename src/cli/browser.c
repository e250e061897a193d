#include "cli/browser.h"

#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/temporary.h"

/* A page that leads on to the address, or "". */
static char signpost[PATH_MAX];

bool browser_is_remote(void)
{
    return environment_value("SSH_CONNECTION") || environment_value("SSH_CLIENT") ||
           environment_value("SSH_TTY");
}

void browser_print_tunnel(uint16_t port)
{
    const struct passwd *account = getpwuid(getuid());
    const char *name = account ? account->pw_name : environment_value("USER");
    char *user = memory_format("%s%s", name ? name : "", name ? "@" : "");
    char own_name[HOST_NAME_MAX + 1] = "";
    gethostname(own_name, sizeof own_name - 1);
    /* The address that ssh reached, since the name that the user typed may stand for several login
     * nodes, and this machine's own name may be unknown outside. */
    char address[64 + 1];
    char ssh_port[8] = "22";
    const char *connection = environment_value("SSH_CONNECTION");
    bool known = connection && sscanf(connection, "%*s %*s %64s %7[0-9]", address, ssh_port) > 0;
    bool is_usual = strcmp(ssh_port, "22") == 0;
    /* A job inherits the variable from the login node, through which its own is reached. */
    const char *node = known ? environment_value("SLURMD_NODENAME") : NULL;
    printf("This is %s. Run this on your own computer, and then open the address there:\n"
           "ssh -L %u:127.0.0.1:%u -N ",
           own_name, port, port);
    if (node) {
        bool is_ipv6 = strchr(address, ':');
        printf("-J %s%s%s%s%s%s %s%s\n", user, is_ipv6 ? "[" : "", address, is_ipv6 ? "]" : "",
               is_usual ? "" : ":", is_usual ? "" : ssh_port, user, node);
    } else {
        if (!is_usual)
            printf("-p %s ", ssh_port);
        printf("%s%s\n", user, known ? address : own_name);
    }
    free(user);
}

/* Every user of the machine can read a command line, so the token goes into a private file. */
static bool write_signpost(const char *url)
{
    const char ending[] = ".html";
    int file = path_format(signpost, "%s/ranktrace-XXXXXX%s", temporary_folder(), ending)
                   ? mkostemps(signpost, (int)strlen(ending), O_CLOEXEC)
                   : -1;
    if (file < 0) {
        signpost[0] = 0;
        return false;
    }
    dprintf(file,
            "<!DOCTYPE html><meta charset=\"utf-8\"><title>ranktrace</title>\n"
            "<meta http-equiv=\"refresh\" content=\"0;url=%s\"><a href=\"%s\">ranktrace</a>\n",
            url, url);
    return close(file) == 0;
}

void browser_open(const char *url)
{
    const char *program = environment_value("BROWSER");
    if ((!program && !environment_value("DISPLAY") && !environment_value("WAYLAND_DISPLAY")) ||
        !write_signpost(url))
        return;
    char *words[] = {(char *)(program ? program : "xdg-open"), signpost, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, ignored;
    sigemptyset(&none);
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    /* In a session of its own, the browser outlasts the Ctrl-C that ends the server. */
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnp(NULL, words[0], &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

void browser_clean_up(void)
{
    if (signpost[0])
        unlink(signpost);
    signpost[0] = 0;
}
