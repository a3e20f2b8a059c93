"""The layout of every command's `--help`."""

import click

_RANGES = (click.IntRange, click.FloatRange)
#: By the options that people know from other programs.
_OUR_NAMES = {"--partition": "--queue", "-p": "--queue", "-A": "--account", "--tail": "--lines"}


class SourceOption(click.Option):
    """Listed apart, as these outnumber most commands' own."""


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            ours = _OUR_NAMES.get(error.option_name)
            if any(ours in one.opts for one in self.params):
                raise click.UsageError(f"{error.option_name} is called {ours} here.", ctx) from None
            raise

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        for title, of_source in (("Options", False), ("Source options", True)):
            chosen = (one for one in options if isinstance(one, SourceOption) == of_source)
            if rows := [row for one in chosen if (row := _row(one, ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=24)

    def get_short_help_str(self, limit: int = 45) -> str:
        """A whole sentence on two lines says more than half of one."""
        return super().get_short_help_str(1000)


class Group(Command, click.Group):
    command_class = Command

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        super().format_options(ctx, formatter)


def _row(option: click.Option, ctx: click.Context) -> tuple[str, str] | None:
    """Bounds such as 1<=x<=2147483647 are left to the error that a wrong number gets."""
    row = option.get_help_record(ctx)
    return (row[0], option.help or "") if row and isinstance(option.type, _RANGES) else row
