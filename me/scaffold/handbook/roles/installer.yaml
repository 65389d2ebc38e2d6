about: Gets a project to run
domains: [setup]
workflows: [install-project]
tools: [request_access]
