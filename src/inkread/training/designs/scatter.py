"""Trains the fast SCATTER: CTC on each head, the decoders, the cues and distillation."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkread.core.characters import is_hanzi
from inkread.models.frames import HANZI, HEIGHT, SIDEWAYS, STRIDE, UPSIDE_DOWN, WORD_INPUT
from inkread.recognition.recognizer import SKIM, Effort
from inkread.synthesis.lines import LINE_SHAPES, Shape
from inkread.synthesis.texts import PLAIN_LETTERS, ROW_OF_DOTS, ROW_OF_UNDERSCORES
from inkread.training.designs import TrainingDesign
from inkread.training.designs.scatter_network import Scatter, ScatterConfig, scatter_graphs
from inkread.training.models.trunk import Encoding, join
from inkread.training.tasks import line_losses
from inkread.training.tasks.line_batches import Bucket
from inkread.training.tasks.line_losses import label_scores, log_probabilities
from inkread.training.tasks.recognizer_task import RecognizerTask
from inkread.training.tasks.sampled_softmax import SampledClasses, sample_classes
from inkread.training.tasks.task import Mean, TaskInputs, Tensors

CTC_HEADS = "visual", "context", "skim"
DECODER_WIDTH = 320  # px; the decoders are not trained on wider lines
# In a new network, the character position losses start with an extra weight, which then decays.
ALIGNMENT_BOOST, BOOST_HALF_LIFE = 25, 700
RECTIFIER_DELAY = 600  # steps; a rectifier diverges if it trains before the network can read
# Fine-tuning shows new characters far more often than pages do. In training their logits get this
# offset, which stands for those odds, so that the weights do not learn them.
NEW_CLASS_OFFSET = 2.5

_SHORT, _MEDIUM, _LONG = LINE_SHAPES
BUCKETS = (
    Bucket(Shape(*WORD_INPUT, 24, 18, 0.95, word=True), 1.09, 0.2, (0, 6)),
    Bucket(_SHORT, 1, LINE_SHAPES[_SHORT] / 100, (0, 5.6), False, 0.04),
    Bucket(_MEDIUM, 0.545, LINE_SHAPES[_MEDIUM] / 100, (4.5, 12), False, 0.04),
    Bucket(_LONG, 0.25, LINE_SHAPES[_LONG] / 100, (10, 30), False, 0.04),
    Bucket(Shape(HEIGHT, 1408, 704, 208, 0.12), 0.125, 0, (30, math.inf), False, 0.04),
)


class ScatterTask(RecognizerTask):
    """In fine-tuning, synthetic (replayed) lines are distilled from the `teacher`.

    Their labels then train only the classifier, so that it does not overpredict new characters.
    In other layers they would replace what the network knew with a laptop's few fonts and texts.
    """

    network: Scatter
    teacher: Scatter | None
    lenient = True

    def __init__(self, inputs: TaskInputs) -> None:
        super().__init__(inputs)
        hanzi = [False, *map(is_hanzi, self.network.alphabet)]
        self._hanzi = torch.tensor(hanzi, dtype=torch.float32, device=inputs.group.device)
        self._offsets = torch.zeros_like(self._hanzi)
        if self.teacher:
            self._offsets[len(hanzi) - len(self.added) :] = NEW_CLASS_OFFSET

    def buckets(self) -> tuple[Bucket, ...]:
        return BUCKETS

    def normalize(self, label: str) -> str:
        """Also applies the conventions that the shipped model was trained with."""
        label = ROW_OF_UNDERSCORES.sub("_", label.translate(PLAIN_LETTERS))
        return super().normalize(ROW_OF_DOTS.sub(" ... ", label))

    def weights(self, step: int) -> dict[str, float]:
        boost = 1 if self.inputs.old else 1 + ALIGNMENT_BOOST * 0.5 ** (step / BOOST_HALF_LIFE)
        return {
            name: weight * (boost if name in ("centre", "focus") else 1)
            for name, weight in self.settings.loss.items()
        }

    def mask_gradients(self, step: int) -> None:
        # Adam would degrade the classes that a short run never sees.
        if self.teacher or self.settings.freeze_classes:
            part: nn.Module = self.network.classifier
            rows = slice(self.network.classifier.out_features - len(self.added))
        elif not self.inputs.old and step < RECTIFIER_DELAY:
            part, rows = self.network.rectifier, slice(None)
        else:
            return
        for weight in part.parameters():
            if weight.grad is not None:
                weight.grad[rows] = 0

    def forward(self, batch: Tensors) -> Tensors:
        """The CTC heads' label scores, and the sum of every other loss."""
        network, upright = self.network, 1 - batch["flipped"]
        word = batch["images"].shape[2] != HEIGHT
        lines = network.rectifier(batch["images"]) if word else batch["images"]
        encodings = {"trunk": (encoding := network.trunk(lines))}
        if network.skimmer and not word:
            encodings["skimmer"] = network.skimmer(lines)
        embeddings = [each.embeddings for each in encodings.values()]
        sampled = sample_classes(network.classifier, embeddings, batch, self.settings.contenders)
        sampled = sampled._replace(bias=sampled.bias + self._offsets[sampled.classes])
        logits = {"context": sampled.logits(self._detach_replayed(encoding.embeddings, batch))}
        if self.settings.loss["visual"]:
            visual = self._detach_replayed(network.visual_ctc(encoding.visual), batch)
            logits["visual"] = sampled.logits(visual)
        if "skimmer" in encodings:
            skimmed = self._detach_replayed(encodings["skimmer"].embeddings, batch)
            rows, bias = sampled.rows, sampled.bias
            # The skimmer adapts to the shared classifier. In fine-tuning it is held to its teacher
            # instead, so there the new classes must adapt to it.
            if not self.teacher:
                rows, bias = rows.detach(), bias.detach()
            logits["skim"] = functional.linear(skimmed, rows, bias)
        heads = {name: log_probabilities(each) for name, each in logits.items()}
        terms = {name: label_scores(each, sampled.batch) for name, each in heads.items()}
        reference = heads["context"].detach().exp()
        hanzi = (reference @ self._hanzi[sampled.classes]).float().clamp(0, 1)
        cues = (self._detach_replayed(each.cues, batch) for each in encodings.values())
        terms["cues"] = _sum([_cue_loss(each, hanzi, batch) for each in cues])
        if not word:
            placed = [_centre_loss(terms[name][..., 1:], batch["centres"]) for name in heads]
            terms["centre"] = _sum([each * upright for each in placed])
        if "skim" in heads and self.settings.loss["distil"]:
            terms["distil"] = -((reference * heads["skim"]).sum((1, 2)) * upright).sum()
        decoded = None
        if lines.shape[3] <= DECODER_WIDTH:
            decoded, decoder_terms = self._decode(encoding, batch, sampled, word)
            terms |= decoder_terms
        if self.teacher and len(batch["masks"]):
            terms["keep"] = _teacher_loss(self.teacher, lines, encodings, decoded, batch)
        return terms

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        upright = 1 - batch["flipped"]
        heads = [name for name in CTC_HEADS if name in outputs]
        by_head = (line_losses.ctc([outputs[name] for name in heads], batch) * upright).sum(1)
        steps = _decoder_targets(batch)[2].sum()
        counts = {
            "cues": torch.ones_like(upright).sum(),
            "keep": batch["replayed"].sum(),
            "intermediate": steps,
            "decoder": steps,
        }
        characters = (batch["length"] * upright).sum()
        totals = outputs | dict(zip(heads, by_head, strict=True))
        return {name: Mean(total, counts.get(name, characters)) for name, total in totals.items()}

    def _detach_replayed(self, values: Tensor, batch: Tensors) -> Tensor:
        """The same values, with the gradient stopped for the replayed lines."""
        if not self.teacher:
            return values
        return torch.where(batch["replayed"][:, None, None] > 0, values.detach(), values)

    def _decode(
        self, encoding: Encoding, batch: Tensors, sampled: SampledClasses, word: bool
    ) -> tuple[Tensor, Tensors]:
        """The last decoder's outputs, and the losses of all decoders."""
        network, (previous, _, counted) = self.network, _decoder_targets(batch)
        wanted = line_losses.teacher_forcing(sampled.batch)[1]
        blocks = list(zip(network.decoders, encoding.contexts, strict=True))
        # Intermediate supervision is for short lines only: the loop is costly.
        every = self.settings.loss["intermediate"] and batch["images"].shape[3] < DECODER_WIDTH
        errors, unfocused = [], []
        for decoder, context in blocks if every else blocks[-1:]:
            outputs, attention = decoder(join(encoding.visual, context), network.embed(previous))
            logits = sampled.logits(self._detach_replayed(outputs, batch))
            errors.append(line_losses.negative_log_likelihood(logits, wanted, counted))
            if not word:
                centres = batch["centres"][:, : attention.shape[1]]
                focus = (attention[:, : centres.shape[1]].float() + 1e-6).log().transpose(1, 2)
                unfocused.append(_centre_loss(focus, centres) * (1 - batch["flipped"]))
        terms = {"decoder": errors[-1:], "intermediate": errors[:-1], "focus": unfocused}
        return outputs, {name: _sum(parts) for name, parts in terms.items() if parts}


def _sum(parts: list[Tensor]) -> Tensor:
    return torch.stack(parts).sum()


def _decoder_targets(batch: Tensors) -> tuple[Tensor, Tensor, Tensor]:
    """A decoder learns only from upright lines whose case is known."""
    previous, wanted, counted = line_losses.teacher_forcing(batch)
    return previous, wanted, counted * ((1 - batch["flipped"]) * batch["exact"])[:, None]


def _centre_loss(scores: Tensor, centres: Tensor) -> Tensor:
    """Rewards each character near its centre. `scores` is (line, frame, character)."""
    before = (centres / STRIDE - 0.5).floor().long().clamp(0, scores.shape[1] - 2)[:, None]
    either = torch.logaddexp(scores.gather(1, before), scores.gather(1, before + 1))[:, 0]
    return -(either.clamp(max=0) * (centres >= 0)).sum(1)


def _filled(frames: int, batch: Tensors) -> Tensor:
    """(line, frame): whether the line reaches the frame."""
    ends = (batch["width"] / STRIDE).ceil()[:, None]
    return (torch.arange(frames, device=ends.device) < ends).float()


def _cue_loss(cues: Tensor, hanzi: Tensor, batch: Tensors) -> Tensor:
    """`hanzi` (line, frame) is the probability that the classifier gives to all hanzi together."""
    cues, flipped = cues.float(), batch["flipped"]
    filled = _filled(cues.shape[1], batch)[..., None]
    means = (cues * filled).sum(1) / filled.sum(1)
    entropy = functional.binary_cross_entropy_with_logits
    drawn = slice(len(batch["masks"]))  # labelled crops do not say whether they are columns
    sideways = means[drawn, SIDEWAYS], batch["sideways"][drawn], 1 - flipped[drawn]
    return (
        entropy(means[:, UPSIDE_DOWN], flipped, reduction="sum")
        + 0.5 * entropy(*sideways, reduction="sum")
        + entropy(cues[..., HANZI], hanzi, reduction="sum") / cues.shape[1]
    )


def _teacher_loss(
    teacher: Scatter,
    lines: Tensor,
    encodings: dict[str, Encoding],
    decoded: Tensor | None,
    batch: Tensors,
) -> Tensor:
    """The squared error to the teacher's features on replayed lines, over their mean square."""
    drawn = slice(len(batch["masks"]))

    def distance(new: Tensor, old: Tensor, counted: Tensor) -> Tensor:
        weights = (counted / counted.sum(1, keepdim=True) * batch["replayed"][:, None])[drawn]
        squared = (new[drawn].float() - old.float()).square().mean(2)
        return (squared * weights).sum() / old.float().square().mean()

    reference = {name: teacher.get_submodule(name)(lines[drawn].detach()) for name in encodings}
    filled, distances = _filled(reference["trunk"].visual.shape[1], batch), []
    for name, now in encodings.items():
        for part in "visual", "embeddings", "cues":
            distances.append(distance(getattr(now, part), getattr(reference[name], part), filled))
    if decoded is not None:
        previous, _, counted = line_losses.teacher_forcing(batch)
        known = teacher.embed(previous[drawn].clamp(max=len(teacher.config.alphabet)))
        features = join(reference["trunk"].visual, reference["trunk"].contexts[-1])
        distances.append(distance(decoded, teacher.decoder(features, known)[0], counted))
    return _sum(distances)


def _efforts(network: Scatter) -> dict[str, Effort]:
    return {"skimmed first": SKIM} if network.skimmer else {}


DESIGN = TrainingDesign(Scatter, ScatterConfig, ScatterTask, scatter_graphs, efforts=_efforts)
