import pytest

from covey.core.judging import supply
from covey.core.judging.lockfiles import Package, packages

URL = "https://r.example"
LOCKS = {
    "package-lock.json": '{"packages": {"": {}, "node_modules/own": {"link": true},'
    ' "node_modules/a/node_modules/p": {"version": "1", "resolved": "URL/p", "integrity": "h"}}}',
    "npm-shrinkwrap.json": '{"dependencies": {"p":'
    ' {"version": "1", "resolved": "URL/p", "integrity": "h"}}}',
    "yarn.lock": '# v1\n\n"p@^1", p@1:\n  version "1"\n  resolved "URL/p#f"\n  integrity h\n',
    "pnpm-lock.yaml": "packages:\n  p@1(q@2):\n    resolution: {integrity: h, tarball: 'URL/p'}\n",
    "uv.lock": '[[package]]\nname = "own"\nsource = {editable = "."}\n[[package]]\nname = "p"\n'
    'version = "1"\nsource = {registry = "URL"}\nwheels = [{url = "URL/p", hash = "h"}]',
    "poetry.lock": '[[package]]\nname = "p"\nversion = "1"\nfiles = [{file = "p", hash = "h"}]\n'
    'source = {type = "legacy", url = "URL"}',
    "Pipfile.lock": '{"_meta": {"sources": [{"name": "i", "url": "URL"}]},'
    ' "default": {"p": {"version": "==1", "index": "i", "hashes": ["h"]}}}',
    "requirements.txt": "# pinned\n-r other.txt\np==1 \\\n  --hash=h\n",
    "Cargo.lock": '[[package]]\nname = "own"\nversion = "0"\n[[package]]\nname = "p"\n'
    'version = "1"\nsource = "sparse+URL"\nchecksum = "h"',
    "go.sum": "p 1 h\np 1/go.mod g\n",
    "composer.lock": '{"packages": [{"name": "p", "version": "1",'
    ' "dist": {"url": "URL/p", "shasum": "h"}}]}',
    "Gemfile.lock": "GEM\n  remote: URL/\n  specs:\n    p (1)\n      q (2)\n\nCHECKSUMS\n"
    "  p (1) sha256=h\n",
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_sound_entry_is_listed_and_flagged_only_for_a_foreign_host(name):
    found = packages(name, LOCKS[name].replace("URL", URL).encode())
    assert list(supply.changed_packages(set(), found)) == ["adds p 1"]
    assert list(supply.package_flags(set(), found, {"r.example"})) == []
    assert len(list(supply.package_flags(set(), found, ()))) == ("URL" in LOCKS[name])


@pytest.mark.parametrize(
    ("name", "content"),
    [("uv.lock", b"package = 1"), ("package-lock.json", b"[]"), ("bun.lockb", b"")],
)
def test_a_lockfile_that_cannot_be_read_is_not_called_clean(name, content):
    with pytest.raises(ValueError, match=r"malformed|does not read"):
        packages(name, content)


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({"source": "git+ssh://r.example/p"}, "comes from git"),
        ({"source": "http://r.example/p"}, "plain HTTP"),
        ({"source": "https://r.example@other.example/p"}, "comes from other.example"),
        ({"hashes": ()}, "no hash"),
        ({"hashes": ("sha1-x",)}, "weak hash"),
        ({"hashes": ("sha512-y",)}, "another hash"),
        ({"scripts": True}, "install script"),
    ],
)
def test_flags(change, flag):
    before = Package("p", "1", URL, ("sha512-x",))
    (found,) = supply.package_flags({before}, {before._replace(**change)}, {"r.example"})
    assert flag in found


def test_only_added_lines_of_manifests_and_workflows_are_flagged():
    old = '"a": "git+https://r.example/a"'
    new = f'{old},\n"b": "^1",\n"c": "github:o/c",\n"postinstall": "sh x"\nd = {{ git = "x" }}'
    assert len(list(supply.manifest_flags(old, new))) == 3
    steps = f"- uses: o/old@v1\n- uses: o/a@{'f' * 40} # v2\n- uses: ./own\n- uses: 'o/b@v2'"
    assert list(supply.workflow_flags("- uses: o/old@v1", steps)) == [
        "uses o/b@v2, which is not pinned to a commit"
    ]
    assert supply.is_workflow(".github/workflows/ci.yml")
