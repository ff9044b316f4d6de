"""Every setting, with the paper's value. Other configs start from this one."""

from ml_collections import ConfigDict


def get_config() -> ConfigDict:
    data = dict(
        folder="",  # Where shards are kept; empty means WORKDIR/data.
        seed=0,
        julia_count=10_000,
        julia_train_count=0,  # Train on so many non-test pictures and validate on new ones; 0 holds out a tenth.
        lsystem_set="paper",  # "by_grammar" keeps each grammar in one split; "challenging" has random grammars.
        challenging_count=10_000,
        grammar_count=0,  # Use only the first grammars; 0 means all.
        unlabelled_count=12_000,
        grammar_folder="",  # Grammar files in the authors' format; empty means the project's own 59.
        split_folder="",  # The authors' split lists, which then decide every labelled picture.
        unlabelled_folder="",  # Any folder of pictures; empty means pictures made by FractalDB's recipe.
        restyled_share=0.0,  # Share of labelled training pictures drawn in random colours and line widths.
        random_grammar_share=0.0,  # Share of L-system training pictures that give way to new random grammars.
        view_count=100_000,  # Pictures for the view head, if the model has one.
        affine_count=100_000,  # Training pictures for the affine head, if the model has one.
    )
    model = dict(
        paradigm="semi",  # Or "l1", "l2" or "joint". It decides which heads there are and which sources are read.
        encoder="densenet161",  # Or "vgg16", "resnet50", "vit" or "compact".
        sequence_decoder="lstm",  # Or "transformer".
        image_size=256,
        encoder_width=1.0,  # Share of the published channels in the paper's four encoders.
        own_contrast=False,  # Normalise each picture by its own mean and contrast. The compact encoder always does.
        compact_width=32,  # Channels in the compact encoder's first layer; its last has eight times as many.
        compact_edges=False,  # Give the compact encoder each pixel's edge strength beside its colour.
        view_shares=0,  # Adds the view head, and so many times `batch_size` varied pictures to each batch.
        affine_shares=0,  # Adds the affine head, and so many times `batch_size` affine pictures to each batch.
        decoder_width=512,  # g1's embedding, attention and state. The affine head is four times as wide.
        transformer_layers=6,
        attention_grid=14,  # The LSTM attends over this many places a side.
        max_tokens=64,
        dropout=0.5,
        code_size=100,  # g3's input.
        generator_widths=(128, 256, 512, 1024),
        reconstruction_size=256,
    )
    train = dict(
        seed=0,
        pretrained="hub",  # The encoder's first weights: "hub", a safetensors file, or "" for random ones.
        start_from="",  # A workdir, or its network.safetensors. It replaces `pretrained`, for the heads too.
        bfloat16=False,  # Compute in bfloat16, for GPUs. Parameters, g2 and the losses stay in float32.
        batch_size=16,  # Pictures from each source, over all devices together.
        epochs=120,
        g2_epochs=30,  # The second phase: g2 alone, on the best weights so far.
        affine_epochs=0,  # The third phase: the affine head alone, likewise.
        g1_epochs=0,  # The fourth phase: g1 alone, likewise.
        steps_per_epoch=0,  # 0 means one pass over the largest labelled set. Each epoch ends in a checkpoint.
        alpha=0.95,  # The loss is alpha * L1 + (1 - alpha) * L2 + beta * L3.
        beta=0.1,
        attention_weight=1.0,  # Of the doubly stochastic penalty, within L1.
        affine_weight=0.05,  # Of the affine head's loss, whose gradient grows as the head becomes surer.
        learning_rate=dict(f=1e-4, g1=4e-4, g2=1e-4, g3=1e-4, family=1e-3, affine=1e-3),
        cosine_decay=False,  # Warm up and decay the rates instead of holding them.
        clip=5.0,  # Gradients are clipped element-wise.
        log_every=20,
    )
    evaluation = dict(
        beam_width=3,
        validation_pictures=0,  # Of each family; 0 means the whole split.
        test_pictures=0,
        refined_pictures=500,  # How many of those the search also refines; 0 leaves that out.
        lpips_size=512,  # 0 leaves LPIPS out.
        lpips_pictures=0,  # How many test pictures it is measured on; 0 means all.
        lpips_backbone="hub",  # VGG16's ImageNet weights: "hub" or a safetensors file.
        lpips_layers="",  # weights/v0.1/vgg.pth of the lpips package; empty means that it is downloaded.
        photograph_folder="",  # For the photographs experiment; empty means six of scikit-image's.
    )
    experiments = dict(
        data_size_paradigm="semi",  # What the data_size experiment trains: "semi", "joint" or "l2".
        searched_pictures=200,  # How many of Table 4's pictures get the deep search; 0 leaves that row out.
    )
    return ConfigDict(dict(data=data, model=model, train=train, eval=evaluation, experiments=experiments)).lock()
