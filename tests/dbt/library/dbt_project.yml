name: library
profile: library
flags:
  send_anonymous_usage_stats: false
vars:
  oldest_year: 1990
on-run-end:
  - "insert into raw.journal (note) select max(name) from raw.branches"
