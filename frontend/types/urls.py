from frontend.pages import admin_forms, page
from frontend.types import views

urlpatterns = [
    page("types", views.index, "types"),
    page("types/<int:type_id>", views.page, "type"),
    *admin_forms("types", "type", views.edit, views.delete),
    page("attributes", views.attributes, "attributes"),
    *admin_forms("attributes", "attribute", views.edit_attribute, views.delete_attribute),
]
