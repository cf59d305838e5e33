{% macro remove_banned(table, column) %}
delete from {{ table }} where {{ column }} in (select {{ column }} from {{ source('raw', 'banned') }})
{% endmacro %}

{% macro count_values(column) %}
  {% if execute %}
    {{ return(run_query('select distinct ' ~ column ~ ' from raw.books') | length) }}
  {% endif %}
  {{ return(0) }}
{% endmacro %}
