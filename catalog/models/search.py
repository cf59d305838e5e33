from django.db import models


class SearchText(models.Model):
    """What search knows of one Text. The database's text index is on `words`."""

    id = models.IntegerField(primary_key=True)  # the Text's
    words = models.TextField()
    letters = models.IntegerField(help_text="How many letters and digits a name has.")
    owners = models.TextField(help_text="The owners that a set of properties names, as JSON.")

    def __str__(self) -> str:
        return self.words


class SearchWord(models.Model):
    """Every word that occurs, to find what a mistyped one meant."""

    word = models.CharField(max_length=40, primary_key=True)
    length = models.SmallIntegerField(db_index=True)

    def __str__(self) -> str:
        return self.word
