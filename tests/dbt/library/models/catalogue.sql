{{ config(materialized='incremental') }}
select isbn from {{ source('raw', 'books') }}
where year >= {{ var('oldest_year') }}
{% if is_incremental() %}
and not is_lost
{% endif %}
