"""One small sample of each format, by path."""

FEATURE = "specs/001-cart/tasks.md"
SPECKIT = {
    "specs/001-cart/spec.md": "# Cart\n\n- **FR-001**: The shop MUST keep a cart\n",
    "specs/001-cart/plan.md": "# Plan\n\nPlain files.\n",
    FEATURE: """\
# Tasks: Café cart

## Phase 1: Setup

- [x] T001 Choose a name
- [ ] T002 Make the package in shop/base.py

## Phase 2: Models

- [ ] T003 [P] [US1] Add items in shop/item.py (FR-001)
  - [ ] with a price
- [ ] T004 [P] [US1] Add users in shop/user.py

## Phase 3 — Polish

- [ ] T005 Join them in shop/cart.py
- [ ] T006 Write it up

## Notes

- [ ] A reviewer has read this

```
- [ ] T099 An example
```
""",
}

CHANGE = "openspec/changes/add-auth/tasks.md"
OPENSPEC = {
    "openspec/changes/add-auth/proposal.md": "## Why\n\nPeople want to log in.\n",
    "openspec/changes/add-auth/specs/identity/login/spec.md": (
        "## ADDED Requirements\n\n### Requirement: Login\nThe shop SHALL let Zoë in.\n"
    ),
    CHANGE: """\
# Tasks

Files owned:
- `shop/auth.py`
- docs/ (the manual)

## 1. Login

- [x] 1.1 Choose a scheme
- [ ] 1.2 Check passwords
- [ ] 1.3 Greet Zoë
""",
}

MARKDOWN = {
    "specs/README.md": "# Our specs\n",
    "specs/api.md": "---\nstatus: pending\nfiles: [api/]\npriority: P0\n---\n# The API\nAdd it.\n",
    "specs/ui.md": (
        "---\npaw_status: pending  # soon\npaw_branch: screens\nneeds: api\n---\nAdd a café.\n"
    ),
}

FIX = "_devprocess/requirements/fixes/12-dates.md"
REQUIREMENTS = {
    FIX: """\
---
title: Week dates are refused
issue: 12
priority: P2
effort: S
---

## Symptom
`parse({})` refuses 2024-W05.

## Root cause
The pattern.

## Expected behavior
- FR-01: WHEN given a week date it
  SHALL return its Monday.

| Id | Criterion |
|---|---|
| SC-01 | Zoë's import runs |

## Unchanged behavior
- FR-02 (unchanged): WHEN given a day it SHALL return that.
""",
}

PLAN = "docs/superpowers/plans/2025-01-02-search.md"
SUPERPOWERS = {
    PLAN: """\
# Search Implementation Plan

**Goal:** Find cafés.

### Task 1: Index

**Files:**
- Create: `shop/index.py`
- Modify: `shop/app.py:10-40` (see `main`)

- [x] **Step 1: Write the test**

Run: `pytest`

- [ ] **Step 2: Commit**

### Task 2: Query

- [ ] **Step 2: Commit**
""",
}
