from tests.support.sql import Replayed

ROUTINES = """
CREATE TABLE meter (reading int, serial int); CREATE TABLE total (amount int, serial int);
GO
CREATE FUNCTION dbo.twice (@n int) RETURNS int AS BEGIN RETURN 2 * @n END
GO
CREATE PROCEDURE dbo.add_up @sum int OUTPUT AS SELECT @sum = @sum + reading FROM meter
"""
LOOP = """
DECLARE @sum int = 0, @serial int = (SELECT serial FROM meter)
WHILE @sum < 100
BEGIN
  INSERT INTO total (amount, serial) VALUES (dbo.twice(@sum), dbo.twice(@serial))
  EXEC dbo.add_up @sum OUTPUT
END
"""


def test_a_loop_of_calls_in_a_script_ends_and_keeps_its_calls_apart():
    replayed = Replayed(ROUTINES, LOOP, dialect="tsql")
    assert replayed.gaps == []
    into_total = {edge for edge in replayed.edges() if "> total." in edge}
    assert into_total == {"meter.reading > total.amount", "meter.serial > total.serial"}
