{{ config(materialized='ephemeral') }}
select id, lower(mail) as mail from {{ source('raw', 'members') }} where not has_left
