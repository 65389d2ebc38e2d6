"""Started by `client.LocalModel`."""

import os
import resource

from me.store.helper_server import become_the_helper

NICENESS = 5
"""The cockpit goes first, yet a build that fills every core does not starve the daemons."""

if __name__ == "__main__" and become_the_helper():
    os.nice(NICENESS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would be gigabytes, and hold the prompts
    from me.cortex.local.helper.server import Server

    Server().serve()
