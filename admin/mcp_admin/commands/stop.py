"""End a plugin's sandboxes. Each gets TERM and its grace, and is then killed."""

from ..plugin import plugins, sandboxes
from ..system.terminal import say
from .arguments import Parser


def main(words: list[str]) -> None:
    parser = Parser("stop NAME [--instance=I]", __doc__)
    parser.add_argument("name", metavar="NAME", type=plugins.checked_name, help="a plugin")
    parser.add_argument("--instance", metavar="I", type=plugins.checked_instance, help="only this instance")
    options = parser.read(words)
    plugins.need_root()
    stopped = sandboxes.stop(options.name, options.instance)
    if not stopped:
        plugins.need_plugin(options.name)
    say(f"stopped {sandboxes.counted(stopped)} of {options.name}")
