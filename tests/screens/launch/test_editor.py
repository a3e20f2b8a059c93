from hypothesis import given
from hypothesis import strategies as st

from llview_tui.model.launch import split_words
from llview_tui.screens.launch.draft import join_words
from llview_tui.screens.launch.editor import Editor


@given(st.lists(st.text("a *$#'\"\\\n\t=")))
def test_words_read_back_as_they_are_shown(words):
    assert list(split_words(join_words(words))) == words


def test_keys_edit_as_in_a_shell():
    editor = Editor()
    editor.insert("module load gcc\nmake all")
    editor.press("ctrl+w")
    assert editor.move_line(-1) and not editor.move_line(-1)
    for key in ("ctrl+k", "backspace", "home", "delete"):
        editor.press(key)
    assert (editor.text, editor.place) == ("odu\nmake ", (0, 0))
