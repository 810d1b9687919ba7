"""Text that can be looked ahead in, and is never held beyond a limit."""

from typing import TextIO

# Beside white space: a byte order mark left by `cat`, a JSON sequence's separator, and DOS's end of file.
BLANK = " \t\r\n\ufeff\x1e\x1a"


class Lines:
    """No read gives more than `most` characters."""

    def __init__(self, text: TextIO, most: int) -> None:
        self._text = text
        self._ahead: list[str] = []
        self.most = most

    def piece(self) -> str:
        """The next line, or the next part of a long one. Empty at the end."""
        return self._ahead.pop() if self._ahead else self._text.readline(self.most)

    def chunk(self, size: int) -> str:
        """More text, whatever its lines."""
        return self._ahead.pop() if self._ahead else self._text.read(size)

    def line(self) -> str:
        """The next line. The rest of one that is too long is skipped."""
        line = rest = self.piece()
        while self.is_cut(rest):
            rest = self.piece()
        return line

    def is_cut(self, piece: str) -> bool:
        """Whether its line goes on."""
        return len(piece) >= self.most and not piece.endswith("\n")

    def put_back(self, pieces: list[str]) -> None:
        """They are read again, in this order."""
        self._ahead += filter(None, reversed(pieces))

    def peek(self, count: int) -> list[str]:
        """The next lines, left unread: fewer once they reach the limit together."""
        pieces: list[str] = []
        size = 0
        while len(pieces) < count and size < self.most and (piece := self.piece()):
            pieces.append(piece)
            size += len(piece)
        self.put_back(pieces)
        return pieces


def is_fence(line: str) -> bool:
    """Markdown's, around a file that was copied from a page or a chat."""
    return line.startswith("```") and (line.strip(BLANK + "`") or "x").isalnum()
