"""Gives the video importer the progress bar of the other job commands, which lies in a layer above it."""

from django.core.management import BaseCommand

from llm_jobs.management.job_commands import WaitingCommand
from llm_jobs.models import Job
from llm_jobs.video.importer import VideoImporter


class ReadingProgress(WaitingCommand):
    unit = "seconds"

    def news(self, job: Job) -> str:
        return "seconds"


class VideoImporterWithProgress(VideoImporter):
    def run_job(self, job: Job, command: BaseCommand) -> None:
        progress = ReadingProgress()
        progress.stderr = command.stderr
        progress.take_up(job)
