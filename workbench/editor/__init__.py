"""The notebook editor: a session that has no widgets, and in `views` the widgets that show it."""

from workbench.editor.editor import Editor, edit

__all__ = ["Editor", "edit"]
