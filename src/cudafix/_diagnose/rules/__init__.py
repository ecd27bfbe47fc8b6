"""How each cause shows in a log."""

from . import absent, host, project, runtime, toolkit

RULES = [*toolkit.RULES, *absent.RULES, *host.RULES, *runtime.RULES, *project.RULES]
