"""The types of file that `rg --type` knows."""

from __future__ import annotations

from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call

# A type's names, and the globs of its files.
_TYPES = """\
asciidoc: *.adoc *.asc *.asciidoc
asm: *.S *.asm *.s
avro: *.avdl *.avpr *.avsc
awk: *.awk
bat: *.bat
bazel: *.BUILD *.bazel *.bazelrc *.bzl BUILD WORKSPACE
bzip2: *.bz2 *.tbz2
c: *.[chH] *.[chH].in *.cats
cabal: *.cabal
clojure: *.clj *.cljc *.cljs *.cljx
cmake: *.cmake CMakeLists.txt
coffeescript: *.coffee
config: *.cfg *.conf *.config *.ini
cpp: *.[ChH] *.[ChH].in *.[ch]pp *.[ch]pp.in *.[ch]xx *.[ch]xx.in *.cc *.cc.in *.hh *.hh.in *.inl
crystal: *.cr Projectfile
cs csharp: *.cs
cshtml: *.cshtml
css: *.css *.scss
csv: *.csv
cuda: *.cu *.cuh
cython: *.pxd *.pxi *.pyx
d: *.d
dart: *.dart
diff: *.diff *.patch
docker: *Dockerfile*
dockercompose: docker-compose.*.yml docker-compose.yml
edn: *.edn
elisp: *.el
elixir: *.eex *.ex *.exs *.heex *.leex
elm: *.elm
erb: *.erb
erlang: *.erl *.hrl
fish: *.fish
fortran: *.F *.F77 *.F90 *.F95 *.f *.f77 *.f90 *.f95
fsharp: *.fs *.fsi *.fsx
go: *.go
gradle: *.gradle
graphql: *.graphql *.graphqls
groovy: *.gradle *.groovy
gzip: *.gz *.tgz
h: *.h *.hpp
haml: *.haml
haskell: *.c2hs *.cpphs *.hs *.hsc *.lhs
hbs: *.hbs
hs: *.hs *.lhs
html: *.ejs *.htm *.html
java: *.java *.jsp *.jspx *.properties
jinja: *.j2 *.jinja *.jinja2
jl julia: *.jl
js: *.cjs *.js *.jsx *.mjs *.vue
json: *.json composer.lock
jsonl: *.jsonl
jupyter: *.ipynb *.jpynb
kotlin: *.kt *.kts
less: *.less
license: COPYING COPYING[.-]* COPYRIGHT COPYRIGHT[.-]* LICEN[CS]E LICEN[CS]E[.-]* NOTICE NOTICE[.-]* UNLICEN[CS]E
lisp: *.el *.jl *.lisp *.lsp *.sc *.scm
lock: *.lock package-lock.json
log: *.log
lua: *.lua
m4: *.ac *.m4
make: *.mak *.mk [Gg][Nn][Uu]makefile [Mm]akefile [Mm]akefile.am [Mm]akefile.in
mako: *.mako *.mao
man: *.[0-9][cEFMmpSx] *.[0-9lnpx]
markdown md: *.markdown *.md *.mdown *.mkdn
matlab: *.m
meson: meson.build meson_options.txt
minified: *.min.css *.min.html *.min.js
mk: mkfile
ml: *.ml
msbuild: *.csproj *.fsproj *.proj *.props *.targets *.vcxproj
nim: *.nim *.nimble *.nimf *.nims
nix: *.nix
objc: *.h *.m
objcpp: *.h *.mm
ocaml: *.ml *.mli *.mll *.mly
org: *.org *.org_archive
pascal: *.dpr *.inc *.lpr *.pas *.pp
pdf: *.pdf
perl: *.PL *.perl *.pl *.plh *.plx *.pm *.t
php: *.php *.php3 *.php4 *.php5 *.phtml
po: *.po
pod: *.pod
protobuf: *.proto
ps: *.cdxml *.ps1 *.ps1xml *.psd1 *.psm1
puppet: *.erb *.pp *.rb
purs: *.purs
py python: *.py *.pyi
qml: *.qml
r: *.R *.Rmd *.Rnw *.r
racket: *.rkt
rdoc: *.rdoc
readme: *README README*
robot: *.robot
rst: *.rst
ruby: *.gemspec *.rb *.rbw .irbrc Gemfile Rakefile config.ru
rust: *.rs
sass: *.sass *.scss
scala: *.sbt *.scala
sh: *.bash *.bashrc *.csh *.ksh *.sh *.zsh .bash_profile .bashrc .profile .zshrc
slim: *.skim *.slim *.slime
solidity: *.sol
spec: *.spec
sql: *.psql *.sql
stylus: *.styl
sv: *.h *.sv *.svh *.v *.vg
svelte: *.svelte
svg: *.svg
swift: *.swift
systemd: *.automount *.conf *.device *.link *.mount *.path *.scope *.service *.slice *.socket *.swap *.target *.timer
tcl: *.tcl
tex: *.bib *.cls *.dtx *.ins *.ltx *.sty *.tex
tf: *.tf
thrift: *.thrift
toml: *.toml Cargo.lock
ts typescript: *.cts *.mts *.ts *.tsx
twig: *.twig
txt: *.txt
vb: *.vb
verilog: *.sv *.svh *.v *.vh
vhdl: *.vhd *.vhdl
vim vimscript: *.vim .gvimrc .vimrc _vimrc gvimrc vimrc
vue: *.vue
xml: *.dtd *.xhtml *.xml *.xsd *.xsl *.xslt
xz: *.txz *.xz
yacc: *.y
yaml: *.yaml *.yml
zig: *.zig
zsh: *.zsh .zlogin .zlogout .zprofile .zshenv .zshrc
zstd: *.zst *.zstd
"""


def file_types(call: Call) -> dict[str, list[str]]:
    rows = (row.split(": ") for row in _TYPES.splitlines())
    types = {name: globs.split() for names, globs in rows for name in names.split()}
    for definition in call.options.type_add:
        name, _, glob = definition.partition(":")
        included = glob.removeprefix("include:").split(",") if glob.startswith("include:") else []
        if not (name and glob) or not types.keys() >= set(included):
            raise Failure("invalid definition (format is type:glob, e.g., html:*.html)", 2)
        types[name] = types.get(name, []) + ([glob for other in included for glob in types[other]] or [glob])
    return types
