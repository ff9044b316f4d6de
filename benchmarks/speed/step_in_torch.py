"""The paper's model and step in plain PyTorch, laid out as its authors describe theirs. Prints as step_in_jax does."""

import sys

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.speed import timed
from benchmarks.speed.step import STEPS

_CHANNELS, _WIDTH, _GROWTH, _SIZE = 2208, 512, 48, 256
_TOKENS, _VOCABULARY = 64, 300


def _activated(channels: int, layer: nn.Module) -> nn.Module:
    return nn.Sequential(nn.BatchNorm2d(channels), nn.ReLU(inplace=True), layer)


class DenseBlock(nn.Module):
    def __init__(self, channels: int, count: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(
                _activated(width, nn.Conv2d(width, 4 * _GROWTH, 1, bias=False)),
                _activated(4 * _GROWTH, nn.Conv2d(4 * _GROWTH, _GROWTH, 3, padding=1, bias=False)),
            )
            for width in range(channels, channels + count * _GROWTH, _GROWTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        pieces = [x]
        for layer in self.layers:
            pieces.append(layer(torch.cat(pieces, 1)))
        return torch.cat(pieces, 1)


def densenet161() -> nn.Module:
    layers, channels = [nn.Conv2d(3, 96, 7, 2, 3, bias=False), _activated(96, nn.MaxPool2d(3, 2, 1))], 96
    for count in (6, 12, 36, 24):
        layers.append(DenseBlock(channels, count))
        if (channels := channels + count * _GROWTH) < _CHANNELS:
            layers += [_activated(channels, nn.Conv2d(channels, channels // 2, 1, bias=False)), nn.AvgPool2d(2)]
            channels //= 2
    return nn.Sequential(*layers, _activated(channels, nn.Identity()))


class Captioner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.cell = nn.Embedding(_VOCABULARY, _WIDTH), nn.LSTMCell(_WIDTH + _CHANNELS, _WIDTH)
        self.key, self.query, self.score = nn.Linear(_CHANNELS, _WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, 1)
        self.gate, self.first = nn.Linear(_WIDTH, _CHANNELS), nn.Linear(_CHANNELS, 2 * _WIDTH)
        self.logits = nn.Sequential(nn.Dropout(0.5), nn.Linear(_WIDTH, _VOCABULARY))

    def forward(self, features: Tensor, tokens: Tensor) -> Tensor:
        """The loss. As in the authors' program, the features are projected again at every token."""
        places = functional.adaptive_avg_pool2d(features, 14).flatten(2).mT.contiguous()
        hidden, cell = self.first(places.mean(1)).chunk(2, 1)
        logits, attentions = [], []
        for word in self.embed(tokens.roll(1, 1)).unbind(1):
            attention = self.score((self.key(places) + self.query(hidden)[:, None]).relu()).softmax(1)
            context = self.gate(hidden).sigmoid() * (attention * places).sum(1)
            hidden, cell = self.cell(torch.cat([word, context], 1), (hidden, cell))
            logits.append(self.logits(hidden))
            attentions.append(attention)
        penalty = (1 - torch.stack(attentions).sum(0)).square().mean()
        return functional.cross_entropy(torch.stack(logits, 2), tokens) + penalty


def generator() -> nn.Module:
    layers = [nn.Linear(_CHANNELS, 100), nn.Linear(100, 128), nn.LeakyReLU(0.2)]
    for width in (256, 512, 1024):
        layers += [nn.Linear(width // 2, width), nn.BatchNorm1d(width), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Linear(1024, 3 * _SIZE**2), nn.Tanh())


def main(size: int) -> None:
    is_gpu = torch.cuda.is_available()
    torch.set_default_device("cuda" if is_gpu else "cpu")
    f, g1, g2, g3 = parts = nn.ModuleList([densenet161(), Captioner(), nn.Linear(_CHANNELS, 4), generator()])
    optimiser = torch.optim.Adam({"params": part.parameters(), "lr": 4e-4 if part is g1 else 1e-4} for part in parts)
    sources, labels = torch.rand(3, size, 3, _SIZE, _SIZE), torch.rand(size, 4)
    tokens = torch.randint(_VOCABULARY, (size, _TOKENS))

    def advance() -> None:
        features = [f(pictures) for pictures in sources]
        pooled = [each.mean((2, 3)) for each in features]
        reconstruction = sum(map(functional.mse_loss, map(g3, pooled), sources.flatten(2))) / 3
        loss = 0.95 * g1(features[1], tokens) + 0.05 * functional.mse_loss(g2(pooled[0]), labels) + 0.1 * reconstruction
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_value_(parts.parameters(), 5)
        optimiser.step()
        if is_gpu:
            torch.cuda.synchronize()

    advance()
    print(min(timed(advance) for _ in range(STEPS)), torch.cuda.max_memory_allocated() if is_gpu else 0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
