# `make docs` builds this site. It needs no network, neither to build nor to read.
site_name: lgpe
site_description: Which graphs can this test, positional encoding or model tell apart?
site_dir: build/site
use_directory_urls: false
hooks: [docs/hooks.py]

# Any warning fails the build, such as a broken link or anchor.
strict: true
validation:
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # It would come from the network.
extra_css: [docs/site.css]

markdown_extensions:
  - tables
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true, inline_syntax: [dollar], block_syntax: [dollar]}
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # GitHub's anchors.

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            force_inspection: true  # Signatures and docstrings are made from the options, on import.
            extensions: [docs/hooks.py:FenceExamples]
            docstring_style: numpy
            docstring_section_style: list
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            members: false  # Of a class's members, only those that the manual names are public.

nav:
  - README.md
  - Begin: [docs/tutorial.md, docs/tutorial-data.md, docs/glossary.md]
  - Your own:
      - docs/own-model.md
      - docs/own-rule.md
      - docs/own-encoding.md
  - Questions:
      - docs/check.md
      - docs/eigenvectors.md
      - docs/audit.md
      - docs/place.md
      - docs/patterns.md
      - docs/training.md
  - Reference:
      - docs/commands.md
      - docs/python.md
      - docs/reference.md
      - docs/tests.md
      - docs/transforms.md
      - docs/formats.md
      - docs/data.md
      - docs/runs.md
      - docs/performance.md
  - Theory:
      - docs/exactness.md
      - docs/theory/error-bounds.md
      - docs/theory/exact-run.md
      - docs/theory/proofs.md
  - Results:
      - Summary: results/README.md
      - results/findings.md
      - results/reproduction.md
      - results/pyg/README.md
      - Exact tables: results/tables-exact.md
      - Claims and hierarchy: results/tables-theory.md
      - Audits: results/tables-audits.md
      - Trained tables: results/tables-trained.md
      - Other files: results/tables-other.md
  - The project: [CONTRIBUTING.md, docs/architecture.md, CHANGELOG.md]
