select count(isbn) as books, {{ count_values('genre') }} as genres
from {{ source('raw', 'books') }}
