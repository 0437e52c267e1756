import subprocess

import pytest


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "elvish", "powershell"])
def test_each_shells_script_knows_the_commands_and_their_flags(veduta, shell):
    done = veduta("completions", shell)
    assert done.returncode == 0
    assert all(word in done.stdout for word in ("serve", "mcp", "older-than", "max-cost"))


@pytest.mark.parametrize(
    ("typed", "offered"), [("ser", "serve"), ("gc --dr", "--dry-run"), ("cast fo", "forget")]
)
def test_bash_completes_with_its_script(veduta, typed, offered):
    press_tab = f"""
        COMP_WORDS=(veduta {typed}); COMP_CWORD={len(typed.split())}
        _veduta veduta "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD-1]}}"
        echo "${{COMPREPLY[@]}}"
    """
    script = veduta("completions", "bash").stdout + press_tab
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == [offered]


def test_an_unknown_shell_is_a_wrong_call(veduta):
    done = veduta("completions", "cmd")
    assert done.returncode == 2 and "zsh" in done.stderr
