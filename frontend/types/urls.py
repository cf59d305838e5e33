from frontend.pages import admin_forms, page
from frontend.types import custom_attributes, views

urlpatterns = [
    page("types", views.index, "types"),
    page("types/<int:type_id>", views.detail, "type"),
    *admin_forms("types", "type", views.edit, views.delete),
    page("attributes", custom_attributes.index, "attributes"),
    *admin_forms("attributes", "attribute", custom_attributes.edit, custom_attributes.delete),
]
