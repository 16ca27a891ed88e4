"""How code gets to be called on each stack, for the reviewer that looks for code that is not."""

_RECIPES = {
    ("python", "django", "flask", "fastapi"): (
        "Follow imports from the entry points: scripts in pyproject.toml, `__main__`, routers, URL"
        " tables and installed apps. A decorator registers nothing unless its module is imported."
    ),
    ("typescript", "javascript", "node", "react", "next", "vue", "svelte", "obsidian"): (
        "Follow imports from `main`, `exports` and `bin` in package.json, and from the routes. A"
        " re-export is no caller; a component has to be rendered, and a command registered."
    ),
    ("go", "golang"): (
        "Follow calls from a `main` or an `init`, outside _test.go files. A handler has to be on a"
        " mux, and an exported name under internal/ is not public."
    ),
    ("rust",): (
        "Follow `mod` and `use` from main.rs or lib.rs, outside `#[cfg(test)]`. Distrust a new"
        " `#[allow(dead_code)]`, and `pub` in a binary crate."
    ),
    ("java", "kotlin", "spring", "android"): (
        "Follow calls from `main` or the manifest, outside src/test. An annotated class counts only"
        " in a package that is scanned, or in a service file."
    ),
    ("csharp", "dotnet"): (
        "Follow calls from Program.cs. A service has to be registered and asked for, and an"
        " endpoint mapped."
    ),
    ("ruby", "rails"): (
        "Follow config/routes.rb, jobs, rake tasks and `require`. An action needs a route."
    ),
    ("swift",): "Follow calls from `@main`. A view has to be shown, and its file in a target.",
}


def recipe(stack: str | None) -> str:
    """`stack` is free text, such as "python" or "typescript-react, go"."""
    if stack is None:
        return ""
    words = set("".join(c if c.isalpha() else " " for c in stack.lower()).split())
    found = (text for names, text in _RECIPES.items() if words.intersection(names))
    return " ".join([f"The project's stack is {stack}.", *found])
