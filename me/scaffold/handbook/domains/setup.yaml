about: Installing a project, its tools and its dependencies
strong: [install, reinstall, set up, setup, bootstrap, dependency, virtualenv, venv, upgrade, get it running,
  get this running, bump, get it working, get this working, run locally, dev environment, uninstall, from source,
  latest version]
weak: [pip, npm, cargo, apt, package, requirements, configure, environment, version, compile, clone, toolchain,
  lockfile, node, python version, pin, locally]
troubles: [missing_dependency, command_not_found]
slots: {package: package, manifest: path}
guidance: Read the README or the manifest before you install. Use the project's own package manager, inside the project
  and without sudo, then show that it runs.
