from . import datasets as datasets, estimators as estimators, textbook as textbook
from .comparison.anova import anova as anova
from .comparison.table import compare as compare
from .errors import (
    FormulaError as FormulaError,
    PcrplsError as PcrplsError,
    PcrplsWarning as PcrplsWarning,
)
from .formula.model_matrix import model_matrix as model_matrix
from .io.archive import load as load, save as save
from .io.r import read_r as read_r, write_r as write_r
from .io.tables import read_table as read_table
from .models.additive.model import GAM as GAM, gam as gam
from .models.calibration.ipls import IPLS as IPLS, ipls as ipls
from .models.calibration.samples import kennard_stone as kennard_stone, plot_spectra as plot_spectra
from .models.classes.model import PLSDA as PLSDA, plsda as plsda
from .models.components.cppls import CPPLS as CPPLS, cppls as cppls
from .models.components.model import PCR as PCR, PLS as PLS, pcr as pcr, plsr as plsr
from .models.components.pca import PCA as PCA, pca as pca
from .models.components.spls import SPLS as SPLS, spls as spls
from .models.continuum.model import Continuum as Continuum, continuum as continuum
from .models.orthogonal.model import OPLS as OPLS, opls as opls
from .models.penalised.elastic_net import ElasticNet as ElasticNet, elastic_net as elastic_net
from .models.penalised.model import Lasso as Lasso, Ridge as Ridge, lasso as lasso, ridge as ridge
from .models.regression.glm import GLM as GLM, glm as glm
from .models.regression.ols import OLS as OLS, lm as lm, ols as ols
from .models.regression.stepwise import add1 as add1, drop1 as drop1, step as step
from .models.smoothing.loess import Loess as Loess, loess as loess
from .models.smoothing.spline import SmoothSpline as SmoothSpline, smooth_spline as smooth_spline
from .models.subsets.model import Subsets as Subsets, subsets as subsets
from .resampling.rrandom import RRandom as RRandom

__version__: str
