sources:
  - name: raw
    tables:
      - name: members
      - name: loans
        config:
          loaded_at_field: loaded_at
          freshness:
            warn_after: {count: 1, period: day}
            filter: not is_test
      - name: books
      - name: visits
      - name: gifts
      - name: rooms
      - name: branches
      - name: banned
      - name: journal

models:
  - name: rooms
    config:
      contract: {enforced: true}
    columns:
      - {name: id, data_type: int}
      - {name: seats, data_type: int}
  - name: present_members
    columns:
      - name: mail
        config: {tags: [pii]}

unit_tests:
  - name: books_are_counted
    model: genres
    given:
      - input: source('raw', 'books')
        rows: [{isbn: x, genre: crime, shelf: top}]
    expect:
      rows: [{books: 1}]
