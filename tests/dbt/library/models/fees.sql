{{ config(materialized='incremental', unique_key='id') }}
select id, fee from {{ source('raw', 'loans') }}
{% if is_incremental() %}
where booked_on > 100
{% endif %}
