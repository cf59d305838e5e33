{% snapshot member_history %}
{{ config(schema='past', unique_key='id', strategy='check', check_cols=['tier'], updated_at='changed_at') }}
select * from {{ source('raw', 'members') }}
{% endsnapshot %}
