"""How each cause shows in a log."""

from . import absent, host, project, runtime, toolkit

SIGNS = [*toolkit.SIGNS, *absent.SIGNS, *host.SIGNS, *runtime.SIGNS, *project.SIGNS]
