{{ config(materialized='table') }}
select * from {{ source('raw', 'rooms') }}
