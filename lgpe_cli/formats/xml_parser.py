"""An XML parser that knows its line, and refuses a damaged file in one sentence."""

from codecs import BOM_UTF8
from xml.parsers import expat

from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.text import encoding_advice
from lgpe_cli.support.errors import InputError


class XmlParser:
    """Set the handlers of `events`, and then call `parse`."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self.source = source
        self._skipped = 0
        # Text in an encoding that the user named has become UTF-8, whatever it declares.
        self.events = expat.ParserCreate("UTF-8" if options.text_encoding else None)
        self.events.EntityDeclHandler = self._entity

    @property
    def line(self) -> int:
        return self.events.CurrentLineNumber + self._skipped

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.line}: {cause}")

    def parse(self, data: bytes) -> None:
        document = data.removeprefix(BOM_UTF8).lstrip()
        self._skipped = data.count(b"\n", 0, len(data) - len(document))
        try:
            self.events.Parse(document, True)
        except expat.ExpatError as error:
            raise self.error(f"malformed or truncated XML: {expat.ErrorString(error.code)}") from error
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise self.error(f"the declared encoding cannot be read; {encoding_advice()}") from error

    def _entity(self, *_: object) -> None:
        raise self.error("XML entity declarations are not supported")
