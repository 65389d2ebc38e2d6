about: Works on running systems, where repeated failures do harm, so it stops sooner
domains: [operations]
workflows: [investigate]
tools: [travel, add_sensor]
thresholds: {rethink: 4, contingent: 4, emergency: 6}
