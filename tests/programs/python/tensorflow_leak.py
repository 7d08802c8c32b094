"""Trains a Keras model with fit() and by hand, prints what TensorFlow and cutriage count after
each, and then leaks until the GPU is full. Usage: tensorflow_leak.py CUTRIAGE RUN_FOLDER"""

import json
import subprocess
import sys

import keras
import numpy as np
import tensorflow as tf


def show(**more):
    def bytes_of(variables):
        return sum(4 * int(np.prod(each.shape)) for each in variables)

    printed = subprocess.check_output([sys.argv[1], "analyze", sys.argv[2], "--format", "json"])
    (device,) = [
        each for process in json.loads(printed)["processes"] for each in process["devices"]
    ]
    truth = {"weights": bytes_of(model.weights), "optimizer": bytes_of(model.optimizer.variables)}
    counted = tf.config.experimental.get_memory_info("GPU:0")
    print(json.dumps({"truth": truth | more, "counted": counted, "device": device}), flush=True)


layers = [keras.layers.Dense(width, activation="relu") for width in (1024, 1024, 256)]
model = keras.Sequential([keras.Input((256,)), *layers])
model.compile("adam", "mse", jit_compile=False)
data = np.zeros((4096, 256), "float32")
model.fit(data, data, batch_size=512, verbose=0)
show()

with tf.GradientTape() as tape:
    loss = tf.reduce_mean(model(data[:512]))
gradients = tape.gradient(loss, model.trainable_weights)
del tape, loss
show(gradients=sum(4 * each.shape.num_elements() for each in gradients))

kept = []
while True:
    kept.append(tf.nn.softmax(model(data)))  # leak
