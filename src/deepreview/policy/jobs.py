"""Jobs: finds them, and checks how their workflows call each other."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from msgspec import Struct

from deepreview.policy.definition_folders import DefinitionFolder, find_definition_folders
from deepreview.policy.jobs_file import JobFile, Step, StepArgument, Workflow, read_job_file
from deepreview.policy.yaml_file import PolicyError, Value
from deepreview.problems import Problem, UsageError, suggestion
from deepreview.system.tree import Tree

JOBS_FOLDER = ".deepwork/jobs"
ADDED_FOLDERS = "DEEPWORK_ADDITIONAL_JOBS_FOLDERS"


class Job(Struct, frozen=True, dict=True, eq=False):
    """`name` is the folder's, which two jobs cannot share by a careless copy."""

    name: str
    file: JobFile
    home: DefinitionFolder
    top: Value

    @property
    def folder(self) -> Path:
        return self.home.tree.root / posixpath.dirname(self.top.path)

    @cached_property
    def arguments(self) -> dict[str, StepArgument]:
        return {argument.name: argument for argument in self.file.step_arguments}

    def argument_place(self, name: str) -> Value:
        return self.top.at("step_arguments", list(self.arguments).index(name))


class JobWorkflow(Struct, frozen=True):
    """A workflow, with the job that it belongs to."""

    job: Job
    name: str

    def __str__(self) -> str:
        return f"{self.job.name}/{self.name}"

    @property
    def definition(self) -> Workflow:
        return self.job.file.workflows[self.name]

    @property
    def steps(self) -> dict[str, Step]:
        return {step.name: step for step in self.definition.steps}

    def step_place(self, name: str) -> Value:
        return self.job.top.at("workflows", self.name, "steps", list(self.steps).index(name))


class JobError(Struct, frozen=True):
    job_name: str
    job_dir: str
    error: str


class Jobs:
    """Every job of a project. The first of a name wins, even if it is broken."""

    def __init__(self, root: Path) -> None:
        self._loaded: dict[str, Job | JobError] = {}
        self._folder_problems: list[Problem] = []
        disk = Tree(root, {}, open_unlisted=True)
        for home in find_definition_folders(disk, JOBS_FOLDER, ADDED_FOLDERS, self._folder_problems, from_disk=True):
            for folder in home.names():
                if folder not in self._loaded:
                    self._load(home, folder)

    def _load(self, home: DefinitionFolder, folder: str) -> None:
        try:
            if top := home.read(folder, "job"):
                self._loaded[folder] = Job(folder, read_job_file(top), home, top)
        except PolicyError as error:
            place = str(home.tree.root / home.folder / folder)
            self._loaded[folder] = JobError(folder, place, str(home.problem(error)))

    @property
    def loaded(self) -> list[Job]:
        return [job for job in self._loaded.values() if isinstance(job, Job)]

    def errors(self) -> list[JobError]:
        """Jobs that did not load, and steps whose sub-workflow cannot be run."""
        found = [JobError("", problem.path or "", str(problem)) for problem in self._folder_problems]
        found += [job for job in self._loaded.values() if isinstance(job, JobError)]
        for job in self.loaded:
            faults = (fault for name in job.file.workflows for fault in self._faults(JobWorkflow(job, name)))
            found += [JobError(job.name, str(job.folder), fault) for fault in faults]
        return found

    def find(self, job_name: str, workflow_name: str | None) -> JobWorkflow:
        """A job's only workflow needs no name. Raises UsageError."""
        job = self._loaded.get(job_name) or next((job for job in self.loaded if job.file.name == job_name), None)
        if job is None:
            hint = suggestion(job_name, self._loaded) if self._loaded else f"There are none in {JOBS_FOLDER}."
            raise UsageError(f"Unknown job '{job_name}'. {hint}")
        if isinstance(job, JobError):
            raise UsageError(f"The job '{job_name}' did not load. {job.error}")
        names = list(job.file.workflows)
        if workflow_name is None and len(names) > 1:
            raise UsageError(f"The job '{job_name}' has several workflows. Give 'workflow_name': {', '.join(names)}.")
        if workflow_name is not None and workflow_name not in names:
            hint = suggestion(workflow_name, names)
            raise UsageError(f"The job '{job_name}' has no workflow '{workflow_name}'. {hint}")
        return JobWorkflow(job, workflow_name or names[0])

    def sub_workflow(self, workflow: JobWorkflow, step: Step) -> JobWorkflow | None:
        """Raises UsageError if the step names one that is missing."""
        sub = step.sub_workflow
        return self.find(sub.workflow_job or workflow.job.name, sub.workflow_name) if sub else None

    def loop_from(self, start: JobWorkflow) -> str | None:
        """Why a workflow could never end, if its sub-workflows lead round in a circle."""
        calls: dict[JobWorkflow, list[JobWorkflow]] = {}
        ahead = [start]
        while ahead:
            if (workflow := ahead.pop()) not in calls:
                calls[workflow] = list(self._called_by(workflow))
                ahead += calls[workflow]
        try:
            TopologicalSorter(calls).prepare()
        except CycleError as error:
            loop = " -> ".join(map(str, reversed(error.args[1])))
            return f"The workflow {start} cannot run: its sub-workflows form a loop, {loop}. Break the cycle."
        return None

    def _called_by(self, workflow: JobWorkflow) -> Iterator[JobWorkflow]:
        for step in workflow.definition.steps:
            with suppress(UsageError):
                if called := self.sub_workflow(workflow, step):
                    yield called

    def _faults(self, workflow: JobWorkflow) -> Iterator[str]:
        home = workflow.job.home
        if loop := self.loop_from(workflow):
            yield str(home.problem(workflow.job.top.at("workflows", workflow.name).error(loop)))
        for step in workflow.definition.steps:
            try:
                self.sub_workflow(workflow, step)
            except UsageError as error:
                yield str(home.problem(workflow.step_place(step.name).at("sub_workflow").error(str(error))))
