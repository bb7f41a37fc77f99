"""A real git history in which a shell script starts to fail."""

from contextlib import contextmanager

from tests.switching.project import Project

CHECK = '. ./settings\n[ "$a" = good ] || { echo "total is wrong"; exit 1; }\n'
GOOD, BAD, UNBUILT = ({"settings": f"{text}\n"} for text in ("a=good", "a=bad", "exit 2"))


class History(Project):
    steps = 0

    def start(self, check=CHECK, **files):
        self.commit({"check.sh": check, **GOOD, **files})
        self.git("tag", "v1")
        return self

    def work(self, count, name="notes"):
        """Commits that have nothing to do with it."""
        return [self.commit({name: f"{self._step()}\n"}) for _ in range(count)]

    def regress(self, before=5, after=6):
        self.work(before)
        culprit = self.commit(BAD)
        self.work(after)
        return culprit

    def _step(self):
        self.steps += 1
        return self.steps

    @contextmanager
    def left_alone(self):
        before = self.picture(), self.git_picture()
        yield
        assert (self.picture(), self.git_picture()) == before


def opened(story, command="bash check.sh", flags=""):
    return story(f'open total --symptom "the total is wrong" {flags} -- {command}')
