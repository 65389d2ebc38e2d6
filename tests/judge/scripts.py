"""Random shell scripts. They are only ever parsed and judged."""

_WORDS = [
    "a",
    "-x",
    "b.c",
    "'q ; ) r'",
    '"s | $v"',
    "\\;",
    "$v",
    "${v:-w}",
    "$'\\''",
    "x#y",
    "*.py",
    "{a,b}",
    "$((1+2))",
]
_ENCLOSED = ["$( %s\n)", '"$( %s\n)"', "<( %s\n)", '"${v:-$( %s\n)}"', "$(( $( %s\n) + 1 ))"]
_REDIRECTS = ["> out", "2>&1", "< in", ">> 'a b'", "<<< word", "&> log", "2>/dev/null"]
_FORMS = [
    *("%s; %s", "%s\n%s", "%s && %s", "%s ||\n%s", "{ %s; } | { %s; }", "( %s ) & %s", "%s # it's ) a comment\n%s"),
    *("if %s; then %s; fi", "if :; then :; elif %s; then :; else %s; fi", "while %s; do %s; done > out"),
    *("for v in a b; do %s; done; %s", "case $v in a|b) %s;; (*) %s;; esac", "[[ -n $v && a < b ]] && %s; %s"),
    *("{ cat <<EOF | tail\n$(inner) `other` it's\nEOF\n%s; }; %s", "{ cat <<-'EOF'\n\t$(data)\n\tEOF\n%s; }; %s"),
    "{ f() { %s; }; %s; }",
]
_NOISE = [*"'\"`\\$(){}[]<>|&;#\n =*!~", "$(", "${", "<<", "((", " do ", " fi ", "\0", "\ud800", "é"]


def random_script(generator, depth=3, core=None):
    """If `core` is given, the script has it somewhere as a command."""
    if depth == 0:
        return core or " ".join(
            ["cmd", *generator.sample(_WORDS, 2), *generator.sample(_REDIRECTS, generator.randrange(2))]
        )
    inner = random_script(generator, depth - 1, core)
    if generator.random() < 0.3:
        return "outer \\\n" + generator.choice(_ENCLOSED) % inner
    pair = [inner, random_script(generator, generator.randrange(depth))]
    generator.shuffle(pair)
    return generator.choice(_FORMS) % tuple(pair)


def mutated(generator, text):
    for _ in range(generator.randint(1, 3)):
        at = generator.randrange(len(text) + 1)
        text = text[:at] + generator.choice([*_NOISE, "", ""]) + text[at + generator.choice([0, 0, 1, 5]) :]
    return text
