"""The names of `set -o` and `shopt`. A process keeps those that are on in one frozenset."""

LETTERS = {  # in the order of `$-`
    "a": "allexport",
    "b": "notify",
    "e": "errexit",
    "f": "noglob",
    "h": "hashall",
    "i": "interactive",  # only `bash -i` sets it
    "k": "keyword",
    "m": "monitor",
    "n": "noexec",
    "p": "privileged",
    "r": "restricted",  # it has no long name, and cannot be taken back
    "t": "onecmd",
    "u": "nounset",
    "v": "verbose",
    "x": "xtrace",
    "B": "braceexpand",
    "C": "noclobber",
    "E": "errtrace",
    "H": "histexpand",
    "P": "physical",
    "T": "functrace",
}
SET_OPTIONS = frozenset(
    [*LETTERS.values(), *"emacs history ignoreeof interactive-comments nolog pipefail posix vi".split()]
) - {"interactive", "restricted"}
SHOPT_OPTIONS = frozenset(
    """autocd assoc_expand_once cdable_vars cdspell checkhash checkjobs checkwinsize cmdhist compat31 compat32 compat40
    compat41 compat42 compat43 compat44 complete_fullquote direxpand dirspell dotglob execfail expand_aliases extdebug
    extglob extquote failglob force_fignore globasciiranges globskipdots globstar gnu_errfmt histappend histreedit
    histverify hostcomplete huponexit inherit_errexit interactive_comments lastpipe lithist localvar_inherit
    localvar_unset login_shell mailwarn no_empty_cmd_completion nocaseglob nocasematch noexpand_translation nullglob
    patsub_replacement progcomp progcomp_alias promptvars restricted_shell shift_verbose sourcepath varredir_close
    xpg_echo""".split()
)
DEFAULTS = frozenset(
    """braceexpand hashall interactive-comments checkwinsize cmdhist complete_fullquote extquote force_fignore
    globasciiranges globskipdots hostcomplete interactive_comments patsub_replacement progcomp promptvars
    sourcepath""".split()
)
SPECIAL_BUILTINS = frozenset(
    ". : break continue eval exec exit export readonly return set shift source times trap unset".split()
)
EVENTS = ("EXIT", "DEBUG", "ERR", "RETURN")  # what can be trapped, beside signals
