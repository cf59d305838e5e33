{{ config(materialized='table', post_hook="{{ remove_banned(this, 'mail') }}") }}
-- depends_on: {{ source('raw', 'banned') }}
select mail from {{ ref('present_members') }}
