"""Wine's GetFinalPathNameByHandle fails beyond 260 characters, which Windows' does not."""

import ntpath

_MORE_DATA = 234
_wines_own = ntpath._getfinalpathname


def final_path(path):
    try:
        return _wines_own(path)
    except OSError as error:
        if error.winerror != _MORE_DATA:
            raise
        return "\\\\?\\" + ntpath.abspath(path).removeprefix("\\\\?\\")


if __name__ == "sitecustomize":
    ntpath._getfinalpathname = final_path
