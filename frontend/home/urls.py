from frontend.home import questions, views
from frontend.pages import page

urlpatterns = [
    page("", views.home, "home"),
    *(
        page(f"ask/{name}", questions.ask, f"ask-{name}", question=question)
        for name, question in questions.QUESTIONS.items()
    ),
]
