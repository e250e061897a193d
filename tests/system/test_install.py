"""The packages of this build, unpacked somewhere else, and what comes with them."""

import re
import shutil

import pytest
from harness import BUILD, RANKTRACE, ROOT, ranktrace, run, synth
from installed import as_user, check_main_job, open_folder

COMMANDS = re.findall(r"(?m)^  ([a-z]+)  ", ranktrace("--help").stdout)
ANNOTATED = '#include <ranktrace.h>\nint main(void) { return ranktrace_recording_is_on(); }\n'


@pytest.fixture(scope="module")
def folder():
    with open_folder() as path:
        run("cpack", "-B", path / "packages", cwd=BUILD)
        yield path


@pytest.fixture(scope="module")
def prefix(folder):
    [tarball] = (folder / "packages").glob("*.tar.gz")
    shutil.unpack_archive(tarball, folder)
    return (folder / tarball.name.removesuffix(".tar.gz")).rename(folder / "moved")


def test_the_tarball_works_from_a_moved_prefix(folder, prefix):
    check_main_job(prefix, folder)


def test_the_deb_works_and_asks_for_no_mpi(folder):
    [package] = (folder / "packages").glob("*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "libjansson" in depends and "mpi" not in depends
    run("dpkg-deb", "--extract", package, folder / "deb")
    assert (folder / "deb/usr/share/man/man1/ranktrace.1.gz").exists()
    check_main_job(folder / "deb" / "usr", folder, "mpich")


def test_no_installed_text_names_the_build(prefix):
    for tree in {BUILD.resolve(), ROOT}:
        assert run("grep", "-rIlF", tree, prefix, status=1).stdout == ""


def test_every_link_of_the_installed_manual_leads_somewhere(prefix):
    pages = list((prefix / "share" / "doc" / "ranktrace").rglob("*.md"))
    assert len(pages) > 10
    broken = []
    for page in pages:
        text = re.sub(r"(?s)```.*?```", "", page.read_text())
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
            target = page.parent / (file or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken


def anchors(page):
    """A heading that comes again gets a number."""
    names = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
             for title in re.findall(r"(?m)^#+ (.*)", page.read_text())]
    return {f"{name}-{names[:at].count(name)}".removesuffix("-0") for at, name in enumerate(names)}


def test_each_example_network_has_the_nodes_that_it_says(folder, prefix):
    trace = synth(folder / "alltoall.rtrace", "alltoall", 20, 1)
    configs = list((prefix / "share/doc/ranktrace/examples/networks").glob("*.conf"))
    assert configs
    for config in configs:
        done = ranktrace("replay", trace, "--network", config)
        nodes = re.match(r"# ([\d,]+ nodes)", config.read_text())[1]
        assert f" {nodes} " in " ".join(done.stdout.split()) and done.stderr == ""


def test_pkg_config_and_cmake_find_the_header(folder, prefix):
    project = folder / "project"
    project.mkdir()
    (project / "main.c").write_text(ANNOTATED)
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(app C)\n"
        "find_package(ranktrace 0.1 REQUIRED)\nadd_executable(app main.c)\n"
        "target_link_libraries(app ranktrace::ranktrace)\n")
    flags = run("pkg-config", "--cflags", "--libs", "ranktrace",
                env={"PKG_CONFIG_PATH": str(prefix / "share" / "pkgconfig")}).stdout
    run("cc", "main.c", *flags.split(), "-o", "plain", cwd=project)
    run("cmake", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run("cmake", "--build", ".", cwd=project)
    for name in ("plain", "app"):
        run(project / name)
        run(prefix / "bin" / "ranktrace", "record", "--", project / name, cwd=project, status=1)


def test_the_module_file_gives_the_tool_its_manual_and_the_python_package(folder, prefix):
    (folder / "site" / "ranktrace").mkdir(parents=True)
    [module] = (prefix / "share" / "modulefiles" / "ranktrace").iterdir()
    (folder / "site" / "ranktrace" / module.name).symlink_to(module)
    found = as_user(folder, "bash", "-ec", f"""
        unset MANPATH XDG_DATA_DIRS
        source /usr/share/modules/init/bash
        module use {folder}/site
        module load ranktrace
        command -v ranktrace
        man -w ranktrace-record
        manpath -q | grep -qE '(^|:)/usr/share/man(:|$)'
        [[ $XDG_DATA_DIRS == {prefix}/share:/usr/local/share:/usr/share ]]
        python3 -Bc 'import ranktrace; print(ranktrace.__file__)'""").stdout.split()
    assert len(found) == 3 and all(path.startswith(f"{prefix}/") for path in found)


def test_each_command_has_a_man_page_with_all_its_options(prefix):
    for command in COMMANDS:
        page = prefix / "share" / "man" / "man1" / f"ranktrace-{command}.1"
        done = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=120n", page)
        assert done.stderr == ""
        words = set(done.stdout.split())
        assert set(re.findall(r"(?m)^  (?:-\w, )?(--\S+)", ranktrace(command, "--help").stdout)) \
            <= words and "EXAMPLE" in words


def test_man_pages_fill_their_prose_and_name_each_other(prefix):
    def shown(name):
        return run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=78n",
                   prefix / "share" / "man" / "man1" / f"{name}.1").stdout

    assert re.findall(r"ranktrace-(\w+)\(1\)", shown("ranktrace")) == COMMANDS
    assert max(map(len, shown("ranktrace-record").splitlines())) <= 78
    assert re.search(r"(?m)^ +linear {14}rank after rank", shown("ranktrace-place"))


@pytest.mark.parametrize("typed, offered", [
    ("rec", ["record"]), ("record --when", ["--when-full"]),
    ("cal", ["calibrate"]), ("synth all", ["alltoall", "allreduce"]),
    ("record --on-stop ''", ["continue", "exit"]), ("record -- mpirun --", []),
    ("export x --format = p", ["paraver", "perfetto"]), ("score x -s v", ["visits"]),
    ("replay x --model =", ["loggp", "packet"])])
def test_bash_completes_commands_options_and_choices(prefix, typed, offered):
    done = run("bash", "-c", f"""
        source {prefix}/share/bash-completion/completions/ranktrace
        COMP_WORDS=({prefix}/bin/ranktrace {typed})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _ranktrace
        echo "${{COMPREPLY[@]}}" """)
    assert done.stdout.split() == offered


def test_the_command_reference_is_what_help_prints():
    """After a change to a command, `make reference` rewrites the page."""
    page = (ROOT / "docs" / "commands.md").read_text()
    assert re.findall(r"(?m)^## ranktrace (\w+)$", page) == sorted(COMMANDS)
    for words in [[], *([command] for command in COMMANDS)]:
        assert f"```text\n{run(RANKTRACE, *words, '--help').stdout}```" in page
